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
		{ID: 6, IsLearner: true, PeerURLs: []string{"https://192.0.2.6:2380"}},
	}}
	status := func(id, leader, applied uint64, alarms ...string) *clientv3.StatusResponse {
		return &clientv3.StatusResponse{Header: &etcdserverpb.ResponseHeader{MemberId: id}, Leader: leader, RaftIndex: applied, RaftAppliedIndex: applied, Errors: alarms}
	}
	got := judge(list, []*clientv3.StatusResponse{status(1, 1, 5000), status(2, 1, 10), status(3, 1, 5000, "NOSPACE"), status(5, 0, 5000)})
	wanted := Members{
		{ID: 1, Name: "leader", Leader: true, Healthy: true}, {ID: 2, Name: "behind"}, {ID: 3, Name: "alarmed"}, {ID: 4, Name: "silent"},
		{ID: 5, Name: "cut off"}, {ID: 6, Learner: true, PeerHost: "192.0.2.6"},
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Error(diff)
	}
}

// Each letter is a member: H healthy, u unhealthy, l a learner. The first is the one to go.
func TestNoRemovalRisksTheQuorum(t *testing.T) {
	for letters, refusal := range map[string]string{
		"HH": "", "HHH": "", "uHH": "", "lH": "", "uuHHH": "",
		"H": "the only etcd member", "HHu": "unhealthy or behind", "Hl": "still a learner", "HHHl": "still a learner",
		"uH": "only 1 of 2", "uuH": "only 1 of 3",
	} {
		var members Members
		for _, letter := range letters {
			members = append(members, Member{Healthy: letter != 'u', Learner: letter == 'l'})
		}
		if err := members.CheckRemoval(&members[0]); (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want %q", letters, err, refusal)
		}
	}
}
