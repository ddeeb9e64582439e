package tests

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func deployFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../docs/deploy/" + name)
	must(t, err)
	return string(text)
}

var hostAndPort = regexp.MustCompile(`[^=,]+:\d+`)

// tryContainer starts a container's command with local addresses and folders, asks its probes, and checks that it has
// time to drain.
func tryContainer(t *testing.T, args []string, grace time.Duration, probes ...*core.Probe) {
	t.Helper()
	t.Setenv("ZARROW_HTTP", anyPort)
	t.Setenv("ZARROW_WAREHOUSE", t.TempDir())
	command, folders := []string{zarrow}, strings.NewReplacer("/lake", data, "/scratch", t.TempDir())
	for _, arg := range args {
		command = append(command, hostAndPort.ReplaceAllString(folders.Replace(arg), anyPort))
	}
	p := start(t, command...)
	for _, probe := range probes {
		response, err := http.Get("http://" + p.Ready["http"] + probe.HTTPGet.Path)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != http.StatusOK ||
			!slices.Contains(args, "--http=0.0.0.0:"+probe.HTTPGet.Port.String()) {
			t.Errorf("%s: the probe %s gets %s, or is on another port", args[0], probe.HTTPGet.Path, response.Status)
		}
	}
	if args[0] == "worker" {
		drain, err := time.ParseDuration(strings.TrimPrefix(args[len(args)-1], "--drain-timeout="))
		must(t, err)
		if drain >= grace {
			t.Errorf("a drain of %s does not fit in %s", drain, grace)
		}
	}
}

func TestKubernetesManifests(t *testing.T) {
	var roles []string
	for document := range strings.SplitSeq(deployFile(t, "kubernetes.yaml"), "\n---\n") {
		var set apps.StatefulSet
		var deployment apps.Deployment
		kind := regexp.MustCompile(`(?m)^kind: (\w+)`).FindStringSubmatch(document)[1]
		must(t, yaml.UnmarshalStrict(
			[]byte(document),
			map[string]any{"Service": new(core.Service), "StatefulSet": &set, "Deployment": &deployment}[kind],
		))
		for _, pod := range []core.PodSpec{set.Spec.Template.Spec, deployment.Spec.Template.Spec} {
			if len(pod.Containers) == 0 || pod.Containers[0].Image != "zarrow" {
				continue
			}
			c, grace := pod.Containers[0], core.DefaultTerminationGracePeriodSeconds*time.Second
			if pod.TerminationGracePeriodSeconds != nil {
				grace = time.Duration(*pod.TerminationGracePeriodSeconds) * time.Second
			}
			tryContainer(t, c.Args, grace, c.LivenessProbe, c.ReadinessProbe)
			roles = append(roles, c.Args[0])
		}
	}
	if !slices.Equal(roles, []string{"coordinator", "worker"}) {
		t.Errorf("the manifests run %v", roles)
	}
}

func TestComposeFileAndDockerfile(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Command []string
			Grace   string `json:"stop_grace_period"`
		}
	}
	must(t, yaml.Unmarshal([]byte(deployFile(t, "compose.yaml")), &compose))
	for _, name := range []string{"coordinator-1", "coordinator-2", "worker"} {
		grace, _ := time.ParseDuration(compose.Services[name].Grace) // none is too short
		tryContainer(t, compose.Services[name].Command, grace)
	}
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(deployFile(t, "../../go.mod"))[1]
	dockerfile := deployFile(t, "Dockerfile")
	if !strings.Contains(dockerfile, "golang:"+version+"-") || !strings.Contains(dockerfile, " ./cmd/zarrow\n") {
		t.Errorf("the Dockerfile does not build ./cmd/zarrow with Go %s", version)
	}
}

func TestTheAutoscalerFollowsAMetricThatExists(t *testing.T) {
	var scaler autoscaling.HorizontalPodAutoscaler
	must(t, yaml.UnmarshalStrict([]byte(deployFile(t, "autoscaler.yaml")), &scaler))
	if waiting := metric(t, coordinator(t), scaler.Spec.Metrics[0].External.Metric.Name); waiting != 0 {
		t.Errorf("an idle cluster has %d", waiting)
	}
	if !strings.Contains(
		deployFile(t, "kubernetes.yaml"), "Deployment\nmetadata: {name: "+scaler.Spec.ScaleTargetRef.Name+"}",
	) {
		t.Error("it scales a deployment that does not exist")
	}
}
