package vsphere

import (
	"context"
	"slices"
	"strings"

	"github.com/vmware/govmomi/property"
	vimtask "github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

func isOver(task types.TaskInfo) bool {
	return task.State == types.TaskInfoStateSuccess || task.State == types.TaskInfoStateError
}

// recentTasks returns the tasks of the task manager or of a virtual machine that wait, run, or have just ended.
func recentTasks(ctx context.Context, client *vim25.Client, of types.ManagedObjectReference) ([]types.TaskInfo, error) {
	answer, err := property.DefaultCollector(client).RetrieveProperties(ctx, types.RetrieveProperties{SpecSet: []types.PropertyFilterSpec{{
		ObjectSet: []types.ObjectSpec{{Obj: of, Skip: new(true), SelectSet: []types.BaseSelectionSpec{&types.TraversalSpec{Type: of.Type, Path: "recentTask"}}}},
		PropSet:   []types.PropertySpec{{Type: "Task", PathSet: []string{"info"}}},
	}}})
	if err != nil {
		return nil, err
	}
	tasks, err := loadEach[mo.Task](answer.Returnval)
	return resource.Map(tasks, func(task mo.Task) types.TaskInfo { return task.Info }), err
}

// operationOf returns the ID that a machine's clone is called with. Its task has that in its activation ID, so it is known even if the answer is lost.
func operationOf(owner string) string { return "slipway-" + owner }

func cloning(task string) *item {
	return &item{Tags: map[string]string{}, Found: engine.Found{Status: engine.Starting, Detail: "vCenter is cloning it", Outputs: map[string]string{taskOutput: task}}}
}

// observeClone returns a machine's clone that has not ended, or the one in its ledger if that has failed, or else the object that it has made.
func (s *session) observeClone(ctx context.Context, ref engine.Ref) (failed *item, made string, _ error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, "", err
	}
	tasks, err := cloneCandidates(ctx, client, ref.Outputs[taskOutput])
	if err != nil {
		return nil, "", err
	}
	for _, task := range tasks {
		recorded := task.Key == ref.Outputs[taskOutput]
		result, _ := task.Result.(types.ManagedObjectReference)
		switch {
		case !recorded && !strings.Contains(task.ActivationId, operationOf(ref.Owner)):
		case !isOver(task):
			return cloning(task.Key), "", nil
		case result.Value != "":
			made = result.Value
		case recorded && task.Error != nil && !ref.Deleted:
			failed = cloning(task.Key)
			failed.Status, failed.Detail = engine.Broken, s.explain("clone it", vimtask.Error{LocalizedMethodFault: task.Error}).Error()
		}
	}
	return failed, made, nil
}

// cloneCandidates asks for a task that is known by itself, since a busy vCenter lists only its latest.
func cloneCandidates(ctx context.Context, client *vim25.Client, recorded string) ([]types.TaskInfo, error) {
	if recorded == "" {
		return recentTasks(ctx, client, *client.ServiceContent.TaskManager)
	}
	var task mo.Task
	err := property.DefaultCollector(client).RetrieveOne(ctx, types.ManagedObjectReference{Type: "Task", Value: recorded}, []string{"info"}, &task)
	if isGone(err) { // vCenter forgets a task some minutes after its end.
		return nil, nil
	}
	return []types.TaskInfo{task.Info}, err
}

// observeHalfMade is the second way to a clone whose answer was lost: its machine has a name long before it has a configuration.
func (s *session) observeHalfMade(ctx context.Context, ref engine.Ref) (*item, error) {
	all, err := retrieveAll[mo.VirtualMachine](ctx, s, "VirtualMachine", []string{"name", "config.instanceUuid"})
	if slices.ContainsFunc(all, func(read mo.VirtualMachine) bool {
		instance := (&vm{VirtualMachine: read}).instance()
		return read.Name == nameOf(ref) && instance == "" || instance == instanceOf(ref.Owner)
	}) {
		return cloning(""), nil
	}
	return nil, err
}

func (s *session) isBeingDestroyed(ctx context.Context, v *vm) (bool, error) {
	client, err := s.connect(ctx)
	if err != nil || len(v.RecentTask) == 0 {
		return false, err
	}
	tasks, err := recentTasks(ctx, client, v.Self)
	if gone, ok := faultIn(err).(*types.ManagedObjectNotFound); ok {
		return gone.Obj == v.Self, nil
	}
	return slices.ContainsFunc(tasks, func(task types.TaskInfo) bool { return task.DescriptionId == "VirtualMachine.destroy" && !isOver(task) }), err
}
