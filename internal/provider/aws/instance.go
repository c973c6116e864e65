package aws

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	instanceType = "instance"

	defaultInstanceType = "t3.medium"
	defaultDiskGiB      = 40
)

func instanceKind() kind {
	return kind{
		Name: instanceType, UniqueIDs: true, ByID: true, PerMachine: true, Needs: []string{subnetType, securityGroupType, internetGatewayType, secretType},
		Requires: []string{"ec2:RunInstances", "ec2:DescribeImages", "ec2:DescribeInstanceTypes", "ec2:DescribeInstances", "ec2:GetConsoleOutput", "ec2:TerminateInstances"},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.Instance, error) {
			input := &ec2.DescribeInstancesInput{Filters: filtersOf(q, "instance-id")}
			if q.ID == "" && q.Ref.Owner == "" { // With no limit, EC2 sends all in one answer, which may time out.
				input.MaxResults = new(int32(1000))
			}
			return s.instances(ctx, input)
		}, instanceItem),
		// Its volumes and its interface go with it.
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{id}})
			return err
		},
	}
}

func (s *session) instances(ctx context.Context, input *ec2.DescribeInstancesInput) ([]types.Instance, error) {
	return collect(ctx, ec2.NewDescribeInstancesPaginator(s.ec2, input), func(page *ec2.DescribeInstancesOutput) []types.Instance {
		return slices.Concat(resource.Map(page.Reservations, func(r types.Reservation) []types.Instance { return r.Instances })...)
	})
}

func instanceItem(instance types.Instance) item {
	it := ec2Item(instance.InstanceId, instance.Tags)
	it.Created = aws.ToTime(instance.LaunchTime)
	it.Outputs = map[string]string{provider.AddressOutput: text(instance.PrivateIpAddress)}
	if instance.Placement != nil {
		it.Outputs[zoneOutput] = text(instance.Placement.AvailabilityZone)
	}
	if address := text(instance.PublicIpAddress); address != "" {
		it.Outputs[provider.PublicAddressOutput] = address
	}
	if it.Detail = "it is " + string(instance.State.Name); instance.StateReason != nil && text(instance.StateReason.Message) != "" {
		it.Detail += ": " + text(instance.StateReason.Message)
	}
	switch instance.State.Name {
	case types.InstanceStateNameRunning:
	case types.InstanceStateNameTerminated:
		it.Status, it.Ended, it.Undying = engine.Broken, true, true
	case types.InstanceStateNamePending:
		it.Status = engine.Starting
	case types.InstanceStateNameShuttingDown:
		it.Status = engine.Deleting
	default:
		it.Status = engine.Broken
	}
	return it
}

// launch is all that an instance is made from.
type launch struct {
	v1alpha1.AWSMachine
	zone, subnet string
	groups       []string
	public       bool
	userData     []byte
	placement    string
	// unfit is why the instance cannot be asked for.
	unfit error
}

func (p *plan) addInstance(key, name string, launchOf func(*ledger) launch) *engine.Resource {
	return p.add(engine.Resource{
		Type: instanceType, Key: key, Name: name,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (found engine.Found, _ error) {
			asked := launchOf(l)
			input, err := p.runInput(ctx, ref, asked)
			if err != nil {
				return found, err
			}
			ref.Key += text(input.ImageId) // Earlier releases made their tokens so.
			err = createAnew(ref, func(token *string) (string, bool, error) {
				made, err := p.run(ctx, *input, token)
				switch ended := codeOf(err) == "IdempotentInstanceTerminated"; {
				case ended && key == provider.HostKey: // It may have run, so there is no second one.
					return "", false, engine.Errorf(v1alpha1.Lost, "it was made, and terminated before it was ever seen")
				case ended:
					return *token, true, nil
				case err != nil:
					return "", false, profileNotYetSeen(err, input)
				}
				it := instanceItem(made)
				found = it.Found
				return it.ID, it.Ended && key != provider.HostKey, nil
			})
			return found, err
		},
	})
}

// run launches an instance once. A token is bound to the first request that had it, even if that failed, and the request
// may since have changed: by another zone, or by a newer Slipway. If the first made nothing, the token follows the request.
func (s *session) run(ctx context.Context, input ec2.RunInstancesInput, token *string) (types.Instance, error) {
	input.ClientToken = token
	made, err := s.ec2.RunInstances(ctx, &input)
	if codeOf(err) == "IdempotentParameterMismatch" {
		earlier, lookErr := s.instances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{filter("client-token", *token)}})
		if lookErr != nil || len(earlier) > 0 {
			return one(earlier, lookErr)
		}
		request, _ := json.Marshal(input) //nolint:gosec // It has only plain values, and is only hashed.
		input.ClientToken = new(digest(32, string(request)))
		made, err = s.ec2.RunInstances(ctx, &input)
	}
	if err != nil {
		return types.Instance{}, err
	}
	return made.Instances[0], nil
}

// profileNotYetSeen tells the seconds that EC2 takes to learn of Slipway's new profile from a name that is wrong.
func profileNotYetSeen(err error, input *ec2.RunInstancesInput) error {
	if profile := input.IamInstanceProfile; profile != nil && strings.HasPrefix(text(profile.Name), iamPrefix) && strings.Contains(err.Error(), "Invalid IAM Instance Profile") {
		return engine.Errorf(v1alpha1.Pending, "EC2 does not see instance profile %s yet", text(profile.Name))
	}
	return err
}

func (p *plan) runInput(ctx context.Context, ref engine.Ref, l launch) (*ec2.RunInstancesInput, error) {
	switch {
	case l.unfit != nil:
		return nil, l.unfit
	case l.subnet == "" || slices.Contains(l.groups, ""):
		return nil, engine.Errorf(v1alpha1.Pending, "the cluster's network is not in place")
	}
	size := types.InstanceType(cmp.Or(l.InstanceType, defaultInstanceType))
	image, err := p.findImage(ctx, l.Image, size)
	if err != nil {
		return nil, err
	}
	// The cloud controller learns its cluster from its own instance's tag. The volumes must not have it, or they would pass for the volume driver's.
	tagged := p.sharedTags(ref)
	if l.public {
		tagged = p.tags(ref)
	}
	if l.placement != "" {
		tagged = tagged.with(resource.PlacementTag, l.placement)
	}
	input := &ec2.RunInstancesInput{
		MinCount: aws.Int32(1), MaxCount: aws.Int32(1), ImageId: image.ImageId, InstanceType: size, KeyName: optional(l.SSHKey),
		UserData: optional(base64.StdEncoding.EncodeToString(l.userData)),
		NetworkInterfaces: []types.InstanceNetworkInterfaceSpecification{{
			DeviceIndex: aws.Int32(0), SubnetId: &l.subnet, Groups: slices.Concat(l.groups, resource.Strings(l.SecurityGroups)),
			AssociatePublicIpAddress: optional(l.public), DeleteOnTermination: new(true),
		}},
		BlockDeviceMappings: []types.BlockDeviceMapping{blockDevice(text(image.RootDeviceName), l.RootVolume)},
		MetadataOptions: &types.InstanceMetadataOptionsRequest{
			HttpTokens: types.HttpTokensStateRequired, HttpPutResponseHopLimit: new(cmp.Or(l.MetadataHopLimit, 1)),
			// An account may turn these on by default, and then refuses any key with a slash.
			InstanceMetadataTags: types.InstanceMetadataTagsStateDisabled,
		},
		TagSpecifications: slices.Concat(tagged.on(types.ResourceTypeInstance), p.tags(ref).on(types.ResourceTypeVolume)),
	}
	for _, volume := range l.Volumes {
		input.BlockDeviceMappings = append(input.BlockDeviceMappings, blockDevice(volume.Device, volume.AWSVolume))
	}
	if l.InstanceProfile != "" {
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: new(string(l.InstanceProfile))}
	}
	if l.Spot { // A request for one time only cannot bring the instance back after its delete.
		input.InstanceMarketOptions = &types.InstanceMarketOptionsRequest{MarketType: types.MarketTypeSpot, SpotOptions: &types.SpotMarketOptions{
			SpotInstanceType: types.SpotInstanceTypeOneTime, InstanceInterruptionBehavior: types.InstanceInterruptionBehaviorTerminate,
		}}
	}
	return input, nil
}

func blockDevice(device string, volume v1alpha1.AWSVolume) types.BlockDeviceMapping {
	return types.BlockDeviceMapping{DeviceName: &device, Ebs: &types.EbsBlockDevice{
		VolumeSize: new(cmp.Or(volume.SizeGiB, defaultDiskGiB)), VolumeType: types.VolumeType(cmp.Or(volume.Type, "gp3")), Iops: optional(volume.IOPS),
		Encrypted: new(true), KmsKeyId: optional(volume.KMSKey), DeleteOnTermination: new(true),
	}}
}
