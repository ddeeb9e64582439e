package object

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
)

// azure is Azure Blob Storage. A path names a container, and the environment names the account.
type azure struct{}

func (azure) open(ctx context.Context, name string, retries bool) (*blob.Bucket, error) {
	options := new(container.ClientOptions)
	options.Transport, options.Retry.RetryDelay, options.Retry.MaxRetries = httpClient(), 100*time.Millisecond, -1
	if retries {
		options.Retry.MaxRetries = attempts - 1
	}
	client, err := azureClient(name, options)
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, client, nil)
}

func azureClient(name string, options *container.ClientOptions) (*container.Client, error) {
	if connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); connection != "" {
		return container.NewClientFromConnectionString(connection, name, options)
	}
	account := azureblob.NewDefaultServiceURLOptions()
	if account.AccountName == "" {
		return nil, errors.New("set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING")
	}
	service, err := azureblob.NewServiceURL(account)
	if err != nil {
		return nil, err
	}
	address, err := url.JoinPath(string(service), name)
	if err != nil {
		return nil, err
	}
	switch secret := os.Getenv("AZURE_STORAGE_KEY"); {
	case secret != "":
		credential, err := container.NewSharedKeyCredential(account.AccountName, secret)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case account.SASToken != "":
		return container.NewClientWithNoCredential(address, options)
	default:
		credential, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return nil, err
		}
		return container.NewClient(address, credential, options)
	}
}

func (azure) version(as func(any) bool) string {
	var listed container.BlobItem
	var head azblob.GetPropertiesResponse
	var got azblob.DownloadStreamResponse
	if as(&listed) && listed.Properties != nil {
		head.ETag = listed.Properties.ETag
	} else {
		_ = as(&head) || as(&got)
	}
	return strings.Trim(string(*cmp.Or(head.ETag, got.ETag, new(azcore.ETag))), `"`)
}

// startAfter does nothing, since a listing can only go on from an earlier one's marker.
func (azure) startAfter(func(any) bool, string) {}

func (azure) status(err error) (code int, noBucket bool) {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		code = refusal.StatusCode
	}
	return code, bloberror.HasCode(err, bloberror.ContainerNotFound)
}
