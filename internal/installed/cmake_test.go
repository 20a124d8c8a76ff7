package installed

import "testing"

func TestACMakeBuildIsConfiguredAnewWithItsOptions(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(shop NONE)\n" +
			"if(SHOP_TESTS)\nenable_testing()\nadd_test(rate cat ${CMAKE_SOURCE_DIR}/rate)\nendif()\n",
		"rate": oldRate,
	}, "cmake --version", "make --version")
	c.run("cmake -B build/debug -DSHOP_TESTS=ON")
	c.proveOld("rate", "cmake --build build/debug && ctest --test-dir build/debug -V")
}
