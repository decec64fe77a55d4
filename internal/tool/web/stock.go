package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

const (
	maxTicker = 32
	maxCloses = 30
)

type stockArgs struct {
	Ticker string `json:"ticker"`
	Period string `json:"period"`
}

// StockPrice returns the stock_price tool. base, if set, stands in for Yahoo's address.
func StockPrice(base string) tool.Tool {
	spec := tool.Spec{
		Name:        "stock_price",
		Tier:        tool.Low,
		Description: "Get the price of a stock, fund, index or currency from Yahoo Finance, with its daily closes over a period. Quotes may be delayed.",
		Schema:      []byte(`{"type":"object","properties":{"ticker":{"type":"string"},"period":{"type":"string","enum":["1d","5d","1mo","3mo","6mo","1y","2y","5y","10y","ytd","max"],"description":"Default 5d"}},"required":["ticker"]}`),
		Examples:    []string{`{"ticker":"AAPL"}`, `{"ticker":"^GSPC","period":"1y"}`},
	}
	return tool.Func(spec, func(_ tool.Paths, args stockArgs) (*tool.Action, error) {
		given, period := strings.TrimSpace(args.Ticker), cmp.Or(args.Period, "5d")
		ticker := strings.ToUpper(given)
		if len(ticker) > maxTicker || strings.Trim(ticker, ".") == "" || strings.Trim(ticker, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-^=&") != "" {
			return nil, fmt.Errorf("%q is not a ticker; give one symbol, such as AAPL, BRK-B, SAP.DE, ^GSPC or EURUSD=X", given)
		}
		u, err := parse(cmp.Or(base, "https://query1.finance.yahoo.com"))
		if err != nil {
			return nil, err
		}
		u = u.JoinPath("v8/finance/chart", url.PathEscape(ticker))
		u.RawQuery = url.Values{"range": {period}, "interval": {"1d"}}.Encode()
		return visit(ticker, u, func(ctx context.Context, host tool.Host) (tool.Result, error) {
			if host.Redact(given) != given { // the guard would not know it in capitals
				return tool.Result{}, fmt.Errorf("%s is a secret, not a ticker, so it was not sent", host.Redact(given))
			}
			c, err := fetchChart(ctx, host, u, ticker)
			if err != nil {
				return tool.Result{}, err
			}
			return c.report(ticker, period), nil
		})
	})
}

// chart is Yahoo's answer for one ticker.
type chart struct {
	Meta struct {
		Currency, LongName, ShortName, Timezone string
		GMTOffset, PriceHint                    int
		RegularMarketTime                       int64
		RegularMarketPrice                      *float64
		ChartPreviousClose                      float64 // the last before the period
	}
	Timestamp  []int64
	Indicators struct{ Quote []struct{ Close []*float64 } }
}

func fetchChart(ctx context.Context, host tool.Host, u *url.URL, ticker string) (*chart, error) {
	resp, err := download(ctx, host, u.String(), http.Header{"Accept": {"application/json"}})
	if err != nil {
		return nil, err
	}
	var answer struct{ Chart struct{ Result []chart } }
	err = json.Unmarshal(resp.body, &answer)
	charts := answer.Chart.Result
	switch {
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound:
		return nil, fmt.Errorf("no quote: Yahoo answered HTTP %s; try again later", resp.Status)
	case err != nil:
		return nil, fmt.Errorf("no quote: Yahoo's answer is not a chart (%w); try again later", err)
	case len(charts) == 0 || charts[0].Meta.RegularMarketPrice == nil:
		return nil, fmt.Errorf("no quote: Yahoo has no price for %s; check the symbol, which outside the US ends in its exchange, as SAP.DE does", ticker)
	}
	return &charts[0], nil
}

func (c *chart) report(ticker, period string) tool.Result {
	m := c.Meta
	price, digits := *m.RegularMarketPrice, min(max(m.PriceHint, 2), 12)
	zone := time.FixedZone(text.Line(m.Timezone, 10), m.GMTOffset)
	quote := strings.TrimSpace(fmt.Sprintf("%.*f %s", digits, price, text.Line(m.Currency, 10)))
	lines := []string{
		strings.TrimSpace(ticker + " " + text.Line(cmp.Or(m.LongName, m.ShortName), 100)),
		"Price: " + quote + " at " + time.Unix(m.RegularMarketTime, 0).In(zone).Format("2006-01-02 15:04 MST"),
	}
	if before := m.ChartPreviousClose; before > 0 {
		lines = append(lines, fmt.Sprintf("Change over %s: %+.*f (%+.2f%%) from %.*f", period, digits, price-before, 100*(price/before-1), digits, before))
	}
	var closes []string
	if quotes := c.Indicators.Quote; len(quotes) > 0 {
		for i, value := range quotes[0].Close {
			if value != nil && i < len(c.Timestamp) {
				// The offset is today's. An hour more keeps a bar that opens at midnight on its day all year.
				day := time.Unix(c.Timestamp[i], 0).Add(time.Hour).In(zone)
				closes = append(closes, fmt.Sprintf("%s %.*f", day.Format(time.DateOnly), digits, *value))
			}
		}
	}
	if len(closes) > maxCloses {
		lines = append(lines, fmt.Sprintf("Closes (%d of %d, evenly spaced):", maxCloses, len(closes)))
		for i := range maxCloses {
			lines = append(lines, closes[i*(len(closes)-1)/(maxCloses-1)])
		}
	} else if len(closes) > 0 {
		lines = append(append(lines, "Closes:"), closes...)
	}
	return tool.Result{Text: strings.Join(lines, "\n"), Summary: quote}
}
