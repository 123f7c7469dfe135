package mysqltrigger

import "testing"

func TestClustersAreKnownByTheirVariables(t *testing.T) {
	for _, c := range []struct {
		variables map[string]string
		want      string
	}{
		{nil, ""},
		{map[string]string{"wsrep_on": "OFF", "wsrep_provider": "none"}, ""},
		// Percona's cluster build, run alone.
		{map[string]string{"wsrep_on": "ON", "wsrep_provider": "none"}, ""},
		{map[string]string{"wsrep_on": "ON", "wsrep_provider": "/usr/lib/libgalera_smm.so"}, "a Galera cluster"},
		{map[string]string{"group_replication_group_name": ""}, ""},
		{map[string]string{"group_replication_group_name": "8a94f357-aab4-11df-86ab-c80aa9429562"}, "Group Replication"},
	} {
		if got := clusterOf(c.variables); got != c.want {
			t.Errorf("%v: got %q, want %q", c.variables, got, c.want)
		}
	}
}
