// Command kylin-autopilot turns Apache Kylin's pushed-down queries into built indexes, unattended.
package main

import "os"

func main() { os.Exit(execute(os.Args[1:])) }
