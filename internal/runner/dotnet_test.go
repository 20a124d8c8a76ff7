package runner

import (
	"slices"
	"testing"
)

func TestDotnetAddsUpItsProjects(t *testing.T) {
	// As the SDK 10.0 printed it for the project in testdata/builds.
	const started = "Test run for /shop/bin/Debug/net10.0/Shop.TestAdapter.dll (.NETCoreApp,Version=v10.0)\n"
	const failed = started + `A total of 1 test files matched the specified pattern.
  Failed Shop.CartTests.Total [3 ms]
  Error Message:
   got 25, want 20
  Stack Trace:
     at Shop.CartTests.Total() in /shop/Adapter.cs:line 5
   at System.Reflection.MethodBaseInvoker.InterpretedInvoke_Method(Object obj, IntPtr* args)

Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, Duration: 24 ms - Shop.TestAdapter.dll (net10.0)
`
	for output, doubted := range map[string]bool{
		failed: false,
		started + failed + "Passed!  - Failed:     0, Passed:     1, Skipped:     0, Total:     1\n": false,
		started + failed: true,
		started + failed + "Failed!  - Failed:     1, Passed:     0, Skipped:     0, Total:     1\n": true,
	} {
		r := replayed(t, Of(files{}.tree(t), "dotnet test"), nil, output)
		if !slices.Equal(failedNames(r), []string{"Shop.CartTests.Total"}) || doubted != (r.Report.Doubt != "") {
			t.Errorf("%s\nread as %s", output, describe(r))
		}
	}
}
