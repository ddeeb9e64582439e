package zarrow_test

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/zarrowdb/zarrow"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	lake, err := os.MkdirTemp("", "lake")
	check(err)
	defer func() { check(os.RemoveAll(lake)) }()
	check(os.WriteFile(lake+"/sales.csv", []byte("shop,amount\nnorth,10\nsouth,5\nnorth,7\n"), 0o600))

	db, err := sql.Open("zarrow", "data="+lake)
	check(err)
	defer func() { check(db.Close()) }()

	var total int
	check(db.QueryRow("select sum(amount) from sales where shop = $1", "north").Scan(&total))
	fmt.Println(total)
	// Output: 17
}
