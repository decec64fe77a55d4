#!/bin/sh
# Times godpowers against `git status` on generated repositories. Needs hyperfine.
# Usage, from the top of the checkout: cmd/godpowers/bench.sh [FILES...]
set -eu
[ $# -gt 0 ] || set -- 50 50000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
CGO_ENABLED=0 go build -trimpath -o "$work/godpowers" ./cmd/godpowers
export PATH="$work:$PATH" HOME="$work" XDG_STATE_HOME="$work/state" GIT_CONFIG_NOSYSTEM=1

for count; do
	mkdir "$work/$count" && cd "$work/$count"
	git init -q
	awk -v n="$count" 'BEGIN { for (d = 0; d * 25 < n; d++) printf "src/part%d/package%d\n", d / 40, d }' | xargs mkdir -p
	awk -v n="$count" 'BEGIN { for (i = 0; i < n; i++) {
		f = sprintf("src/part%d/package%d/file%d.go", i / 1000, i / 25, i); print "// " i >f; close(f) } }'
	godpowers init --goal benchmark --verify true >/dev/null
	sleep 1 # so that git can trust the files' times
	git add -A
	git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm files
	echo '{"session_id":"bench"}' >"$work/input"
	godpowers hook session-start <"$work/input" >/dev/null

	for state in unverified verified; do
		echo "// $state" >>src/part0/package0/file0.go
		echo "// $state" >new.go
		[ $state = unverified ] || godpowers verify >/dev/null
		echo "$count files, two of them changed, $state:"
		hyperfine --shell=none --ignore-failure --warmup 3 --style none --export-csv "$work/times" \
			-n 'git status' "sh -c 'exec git status --porcelain'" \
			-n status "sh -c 'exec godpowers status'" \
			-n 'gate ship' "sh -c 'exec godpowers gate ship'" \
			-n 'hook stop' "sh -c 'exec godpowers hook stop <$work/input'" 2>/dev/null
		awk -F, 'NR == 2 { git = $4 } NR > 1 {
			printf "  %-11s median %6.1f ms (%.2f x git)   fastest %6.1f ms   CPU %6.1f ms\n", $1, $4 * 1000, $4 / git, $7 * 1000, ($5 + $6) * 1000 }' "$work/times"
	done
done
