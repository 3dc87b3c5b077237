package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The kiosk's sales are 100 + 2 a month + a cycle of 0, 5, 20 and 10. The market's are 50 times that.
func TestContinuesBothShops(t *testing.T) {
	path, err := filepath.Abs("shops.csv")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	var out strings.Builder
	require.NoError(t, run(t.Context(), path, &out))
	require.Regexp(t, `^shop,month,sales,sales_lo95,sales_hi95
kiosk,2024-01,19[4-7]\..*
kiosk,2024-02,20[1-4]\..*
market,2024-01,9[78]\d\d\..*
market,2024-02,10[0-2]\d\d\..*
$`, out.String())
}
