package provider

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/model/bedrock"
	"godspeed/internal/model/catalog"
	"godspeed/internal/model/vertex"
)

// The providers whose address depends on the account.
const (
	azureName   = "azure"
	bedrockName = "bedrock"
	vertexName  = "vertex_ai"
)

const (
	azureTokenVar = "AZURE_AD_TOKEN"
	bedrockKeyVar = "AWS_BEARER_TOKEN_BEDROCK"
	awsKeyVar     = "AWS_ACCESS_KEY_ID"
)

func azureKeyVars() []string { return []string{"AZURE_API_KEY", "AZURE_OPENAI_API_KEY", azureTokenVar} }
func vertexKeyVars() []string {
	return []string{"VERTEXAI_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"}
}

func (t *target) azure() (host, error) {
	address, urlVar := t.address("AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT")
	if address == "" {
		return host{}, t.needs("the resource's address, like https://NAME.openai.azure.com", urlVar)
	}
	endpoint, err := t.endpoint(address, urlVar, t.keyVar(azureKeyVars()...))
	if err != nil {
		return host{}, err
	}
	if endpoint.Key == "" {
		return host{}, t.needs("a key", endpoint.KeyVar)
	}
	if endpoint.KeyVar != azureTokenVar {
		endpoint.Header.Set("Api-Key", endpoint.Key)
		endpoint.Header.Set("Authorization", endpoint.Header.Get("Authorization")) // none, unless the settings give one
	}
	h := host{protocol: catalog.OpenAI, endpoint: endpoint}
	if t.protocol == catalog.Responses || t.settings().Protocol == string(catalog.Responses) {
		h.protocol = catalog.Responses
	}
	// The portal shows the whole address of a request, which people paste.
	base := endpoint.Base
	version := cmp.Or(t.env("AZURE_API_VERSION"), base.Query().Get("api-version"))
	base.Path, _, _ = strings.Cut(base.Path+"/", "/openai/")
	base.Path, base.RawQuery = strings.TrimSuffix(base.Path, "/")+"/openai", ""
	if !strings.HasPrefix(version, "20") { // not a date, such as v1 or preview
		base.Path += "/v1"
		return h, nil
	}
	base.RawQuery = "api-version=" + url.QueryEscape(version)
	if h.protocol == catalog.OpenAI {
		base.Path += "/deployments/" + t.id
	}
	return h, nil
}

func (t *target) bedrock() (host, error) {
	regionVar := t.firstSet("AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION")
	region := t.env(regionVar)
	if arn := strings.Split(t.id, ":"); arn[0] == "arn" && len(arn) > 3 {
		region, regionVar = arn[3], "the ARN's region"
	}
	if region == "" {
		return host{}, t.needs("a region, like us-east-1", regionVar)
	}
	if err := checkRegion(region, regionVar); err != nil {
		return host{}, err
	}
	address, urlVar := t.address("AWS_BEDROCK_RUNTIME_ENDPOINT", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME")
	endpoint, err := t.endpoint(cmp.Or(address, "https://bedrock-runtime."+region+".amazonaws.com"), urlVar, t.keyVar(bedrockKeyVar))
	if err != nil {
		return host{}, err
	}
	if endpoint.Key == "" {
		endpoint.KeyVar = "AWS_ACCESS_KEY_ID or the AWS profile, and its right to use the model"
		endpoint.Authorize, err = bedrock.Signer(region, t.env)
	}
	return host{protocol: catalog.Converse, endpoint: endpoint}, err
}

func (t *target) vertex() (host, error) {
	h, publisher := host{protocol: catalog.Gemini}, "google"
	if strings.HasPrefix(t.id, "claude") {
		h.protocol, publisher = catalog.Anthropic, "anthropic"
	}
	locationVar := t.firstSet("VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION")
	location := cmp.Or(t.env(locationVar), "global")
	if err := checkRegion(location, locationVar); err != nil {
		return h, err
	}
	keyVar := t.keyVar(vertexKeyVars()...)
	account, err := vertex.Find(files.ExpandHome(t.env("HOME"), t.env(keyVar)), keyVar)
	if err != nil {
		return h, err
	}
	projectVar := t.firstSet("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT")
	project := cmp.Or(t.env(projectVar), account.Project)
	if project == "" {
		return h, t.needs("a project", projectVar)
	}
	address, urlVar := t.address("VERTEXAI_API_BASE")
	if h.endpoint, err = t.endpoint(cmp.Or(address, vertex.Address(location)), urlVar, ""); err != nil {
		return h, err
	}
	h.endpoint.Authorize, h.endpoint.KeyVar = account.Authorize, keyVar+", and its right to use the project "+project
	base := h.endpoint.Base
	base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1/projects/" + project + "/locations/" + location + "/publishers/" + publisher
	return h, nil
}

// checkRegion keeps a region, which becomes part of a host's name, from naming another host.
func checkRegion(region, where string) error {
	if strings.Trim(region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%s is not the name of a region: write it in small letters, digits and hyphens", where)
	}
	return nil
}
