//go:build !linux

package object

import "io/fs"

func changeStamp(fs.FileInfo) string { return "" }
