package manual

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestSettingsPageNamesEverySettingThatMatters(t *testing.T) {
	t.Parallel()
	page := readPage(t, "settings.md")
	for _, k := range harness.AllKinds {
		for name, class := range fixture.ListedSettings(t, k) {
			if class != "harmless" && !strings.Contains(page, "`"+name+"`") {
				t.Errorf("%s of %s is %s, but is not in settings.md", name, k.Name, class)
			}
		}
	}
}
