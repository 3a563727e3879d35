package filestore

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// busyLimit is how long a file may stay busy before that counts as an error.
const busyLimit = 2 * time.Second

func readFile(ctx context.Context, path string) (data []byte, err error) {
	err = whileBusy(ctx, func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// replace renames a file, durably. Windows cannot sync a folder, but can write
// the move through to the disk.
func replace(ctx context.Context, from, to string) error {
	source, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	target, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	return whileBusy(ctx, func() error {
		return windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
	})
}

// syncAncestors has nothing to do: NTFS logs metadata in order, so the move
// that was written through took the new folders with it.
func syncAncestors(string) error { return nil }

// whileBusy repeats an operation that Windows refuses because a reader, a
// writer or a virus scanner has the file open.
func whileBusy(ctx context.Context, operation func() error) error {
	for deadline := time.Now().Add(busyLimit); ; time.Sleep(lockPoll) {
		err := operation()
		busy := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if !busy || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
