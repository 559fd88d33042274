package sqlshape

import (
	"strings"
	"testing"
)

func TestTurn(t *testing.T) {
	for sql, want := range map[string]string{
		`select count(*) from dw.shops s join "DW"."ORDERS" as o on s.id = o.shop left join c on 1 = 1`: `select count(*) from "DW"."ORDERS" as o join dw.shops s on s.id = o.shop left join c on 1 = 1`,
		"select 1 from a inner join b on x = y":                                                         "select 1 from b inner join a on x = y",
		"select 1 from a left join b on x = y":                                                          "",
		"select 1 from a join b using (x)":                                                              "",
		"select 1 from (select 1 from a) t join b on x = y":                                             "",
		"select 1 from a join b on x = y union select 1 from a":                                         "",
		"select 1 from a": "",
	} {
		if got := strings.Join(strings.Fields(Turn(sql)), " "); got != want {
			t.Errorf("%s: got %q", sql, got)
		}
	}
}
