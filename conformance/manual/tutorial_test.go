package manual

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// tutorialStep is a block of commands, and the output that the page shows after it, if any.
type tutorialStep struct{ commands, shown string }

func tutorialSteps(t *testing.T) (steps []tutorialStep) {
	for _, e := range examplesOf(t, pagePath(t, "tutorial.md")) {
		if e.language == "sh" {
			steps = append(steps, tutorialStep{commands: e.text})
			continue
		}
		if len(steps) == 0 || steps[len(steps)-1].shown != "" {
			t.Fatalf("no commands come before this output:\n%s", e.text)
		}
		steps[len(steps)-1].shown = e.text
	}
	if len(steps) == 0 {
		t.Fatal("the tutorial has no steps")
	}
	return steps
}

func TestTutorialPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	const endOfStep = "end of step\n"
	steps := tutorialSteps(t)

	// The steps share one shell, as they do for a reader.
	var script strings.Builder
	for _, step := range steps {
		script.WriteString(step.commands + "echo " + endOfStep)
	}
	var complaints bytes.Buffer
	sh := exec.CommandContext(t.Context(), "sh", "-e", "-c", script.String())
	sh.Dir, sh.Stderr = t.TempDir(), &complaints
	sh.Env = append(os.Environ(), "PATH="+filepath.Dir(harness.CommandPath(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	output, err := sh.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, output, &complaints)
	}

	printed := strings.Split(string(output), endOfStep)
	for i, step := range steps {
		if !strings.Contains(printed[i], step.shown) {
			t.Errorf("%sprinted\n%sbut the tutorial shows\n%s", step.commands, printed[i], step.shown)
		}
	}
}
