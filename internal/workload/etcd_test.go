package workload

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestMembersAreJudgedByWhatTheySay(t *testing.T) {
	list := &clientv3.MemberListResponse{Members: []*etcdserverpb.Member{
		{ID: 1, Name: "leader"}, {ID: 2, Name: "behind"}, {ID: 3, Name: "alarmed"}, {ID: 4, Name: "silent"}, {ID: 5, Name: "cut off"},
		{ID: 6, IsLearner: true, PeerURLs: []string{"https://192.0.2.6:2380"}}, {ID: 7, Name: "nodeless"},
	}}
	status := func(id, leader, applied uint64, alarms ...string) *clientv3.StatusResponse {
		return &clientv3.StatusResponse{Header: &etcdserverpb.ResponseHeader{MemberId: id}, Leader: leader, RaftIndex: applied, RaftAppliedIndex: applied, Errors: alarms}
	}
	got := judge(list, []*clientv3.StatusResponse{status(1, 1, 5000), status(2, 1, 10), status(3, 1, 5000, "NOSPACE"), status(5, 0, 5000)}, []uint64{2, 3, 7})
	wanted := Members{
		{ID: 1, Name: "leader", Leader: true, Healthy: true}, {ID: 2, Name: "behind"}, {ID: 3, Name: "alarmed", Alarm: "NOSPACE"}, {ID: 4, Name: "silent"},
		{ID: 5, Name: "cut off"}, {ID: 6, Learner: true, PeerHost: "192.0.2.6"}, {ID: 7, Name: "nodeless", Connected: true},
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyActivePeersCount(t *testing.T) {
	got, err := activePeers(strings.NewReader(`# TYPE etcd_network_active_peers gauge
etcd_network_active_peers{Local="a1",Remote="8e9e05c52164694d"} 1
etcd_network_active_peers{Local="a1",Remote="c3"} 0
`))
	if diff := cmp.Diff([]uint64{0x8e9e05c52164694d}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

// Each letter is a member: H healthy, c only connected, u neither, l a learner. The first is the one to go.
func TestNoRemovalRisksTheQuorum(t *testing.T) {
	for letters, refusal := range map[string]string{
		"HH": "", "HHH": "", "uHH": "", "lH": "", "uuHHH": "",
		"cH": "", "cHHH": "", "cHHu": "", "uHc": "", "cHc": "", "lHc": "",
		"H": "the only etcd member", "HHu": "unhealthy or behind", "Hl": "still a learner", "HHHl": "still a learner",
		"Hc": "unhealthy or behind", "cHu": "only 1 of the 2", "uuH": "only 1 of the 2", "cHHuu": "only 2 of the 4", "cHul": "only 1 of the 2",
	} {
		var members Members
		for i, letter := range letters {
			members = append(members, Member{ID: uint64(i), Healthy: letter == 'H' || letter == 'l', Connected: letter == 'c', Learner: letter == 'l'})
		}
		if err := members.CheckRemoval(&members[0]); (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want %q", letters, err, refusal)
		}
	}
}
