package parallel

import (
	"slices"
	"testing"
)

func TestRevertGoesOnToWhatAnIgnoreRuleHid(t *testing.T) {
	cart := newShop(t, shopPlan).start("cart")
	cart.Write(".gitignore", "hidden.txt\n")
	cart.Write("hidden.txt", "hidden\n")
	report := must(cart.Audit(t.Context(), AuditRequest{Revert: true}))(t)
	if len(report.Strays) > 0 ||
		!slices.Equal(report.Reverted, []string{".gitignore", "hidden.txt"}) {
		t.Fatal(report.Text())
	}
	cart.Git(append([]string{"apply"}, report.Patches...)...)
	cart.wantFile("hidden.txt", "hidden\n")
}

func TestAManifestThatCIWroteIsNoStray(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Write("boundary.json", `{"write": ["cart"]}`)
	s.Write("other.json", "{}")
	report := must(s.Audit(t.Context(),
		AuditRequest{Manifest: s.Path("boundary.json"), Base: "main"}))(t)
	if !slices.Equal(report.StrayPaths(), []string{"other.json"}) {
		t.Fatal(report.Text())
	}
}
