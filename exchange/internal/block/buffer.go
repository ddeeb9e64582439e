package block

import "syscall"

// Buffer holds bytes that must lie side by side, however many they are. Past a few megabytes they go to a scratch file,
// which is then mapped, so that the system can drop any page of it. Its owner must Reset it when done.
type Buffer struct {
	scratch scratchFile
	// tail follows what is in the file.
	tail, mapped []byte
}

// NewBuffer returns an empty buffer, whose scratch file counts against a quota.
func (s *Store) NewBuffer(quota Quota) *Buffer { return &Buffer{scratch: s.newFile(quota)} }

// Len returns the number of bytes written.
func (b *Buffer) Len() int64 { return b.scratch.size + int64(len(b.tail)) }

// Append adds bytes.
func (b *Buffer) Append(data []byte) error {
	const inMemory = 2 << 20
	b.tail = append(b.tail, data...)
	if len(b.tail) < inMemory {
		return nil
	}
	return b.flush()
}

func (b *Buffer) flush() error {
	defer func() { b.tail = b.tail[:0] }()
	return b.scratch.write(b.tail)
}

// Bytes follows the last Append. They must not be written, nor read after Reset.
func (b *Buffer) Bytes() (_ []byte, err error) {
	if b.scratch.file == nil {
		return b.tail, nil
	}
	if err := b.flush(); err != nil {
		return nil, err
	}
	b.mapped, err = syscall.Mmap(
		int(b.scratch.file.Fd()), 0, int(b.scratch.size), syscall.PROT_READ, syscall.MAP_SHARED,
	)
	if err != nil {
		return nil, diskError(err)
	}
	return b.mapped, nil
}

// Reset empties the buffer.
func (b *Buffer) Reset() {
	if b.mapped != nil {
		_ = syscall.Munmap(b.mapped) // which fails only for what is not mapped
	}
	b.scratch.remove()
	*b = Buffer{
		scratch: scratchFile{store: b.scratch.store, disk: b.scratch.disk, unlinked: b.scratch.unlinked},
		tail:    b.tail[:0],
	}
}
