// Answers questions about positions with Vitess's own parser, for ../gtid_sets.py.
//
// Each line of input is a JSON pair of texts, and each line of output is the answer to one pair.
package main

import (
	"encoding/hex"
	"encoding/json"
	"log"
	"os"

	"vitess.io/vitess/go/mysql/replication"
)

// judge returns nil if Vitess rejects either text.
func judge(first, second string) map[string]any {
	a, errA := replication.DecodePosition(first)
	b, errB := replication.DecodePosition(second)
	if errA != nil || errB != nil {
		return nil
	}
	answer := map[string]any{
		"position": replication.EncodePosition(a),
		"contains": a.AtLeast(b),
		"equals":   a.Equal(b),
	}
	if set, ok := a.GTIDSet.(replication.Mysql56GTIDSet); ok {
		answer["binary"] = hex.EncodeToString(set.SIDBlock())
		answer["count"] = set.Count()
	}
	return answer
}

func main() {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for input.More() {
		var pair [2]string
		if err := input.Decode(&pair); err != nil {
			log.Fatal(err)
		}
		if err := output.Encode(judge(pair[0], pair[1])); err != nil {
			log.Fatal(err)
		}
	}
}
