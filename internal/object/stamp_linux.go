package object

import (
	"io/fs"
	"strconv"
	"syscall"
)

// changeStamp changes with every write, and no program can set it back.
func changeStamp(info fs.FileInfo) string {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return strconv.FormatInt(stat.Ctim.Nano(), 10)
}
