package rig

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// This file starts the emulators of Google's and Azure's object stores.

// Emulator is a running object store with an empty Bucket.
type Emulator struct {
	*Process
	// Environment is that in which a client reaches it.
	Environment map[string]string
}

// emulatorAddress returns a place for a program to listen, if it is installed.
func emulatorAddress(program string) (host, port string, err error) {
	if _, err := exec.LookPath(program); err != nil {
		return "", "", fmt.Errorf("%s is %w", program, ErrNotInstalled)
	}
	address, err := FreeAddress()
	if err != nil {
		return "", "", err
	}
	return net.SplitHostPort(address)
}

// StartGoogle starts fake-gcs-server on loopback. It may return one to kill together with an error.
func StartGoogle() (*Emulator, error) {
	const program = "fake-gcs-server"
	host, port, err := emulatorAddress(program)
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(host, port)
	p, err := Spawn(exec.Command(
		program, "-scheme=http", "-backend=memory", "-log-level=error", "-host="+host, "-port="+port,
		"-public-host="+address, "-external-url=http://"+address,
	))
	if err != nil {
		return nil, err
	}
	return &Emulator{p, map[string]string{"STORAGE_EMULATOR_HOST": address}}, Await(func() error {
		body := strings.NewReader(`{"name": "` + Bucket + `"}`)
		reply, err := http.Post("http://"+address+"/storage/v1/b", "application/json", body)
		if err != nil {
			return err
		}
		if reply.StatusCode != http.StatusOK {
			err = fmt.Errorf("making a bucket: %s", reply.Status)
		}
		return errors.Join(err, reply.Body.Close())
	})
}

// StartAzure starts Azurite on loopback. It may return one to kill together with an error.
func StartAzure() (*Emulator, error) {
	const program, account = "azurite-blob", "tester"
	host, port, err := emulatorAddress(program)
	if err != nil {
		return nil, err
	}
	key := base64.StdEncoding.EncodeToString([]byte("a-secret-for-tests"))
	cmd := exec.Command(
		program, "--blobHost", host, "--blobPort", port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent",
	)
	cmd.Env = append(cmd.Environ(), "AZURITE_ACCOUNTS="+account+":"+key)
	p, err := Spawn(cmd)
	if err != nil {
		return nil, err
	}
	connection := fmt.Sprintf("AccountName=%s;AccountKey=%s;BlobEndpoint=http://%s:%s/%[1]s", account, key, host, port)
	azure := &Emulator{p, map[string]string{"AZURE_STORAGE_CONNECTION_STRING": connection}}
	options := new(container.ClientOptions)
	options.Retry.MaxRetries = -1
	client, err := container.NewClientFromConnectionString(connection, Bucket, options)
	if err != nil {
		return azure, err
	}
	return azure, Await(func() error {
		_, err := client.Create(context.Background(), nil)
		return err
	})
}
