package object

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"

	gcs "cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcp"
	"google.golang.org/api/googleapi"
)

// google is Google Cloud Storage.
type google struct{}

func (google) open(ctx context.Context, name string, retries bool) (*blob.Bucket, error) {
	client := gcp.NewAnonymousHTTPClient(httpClient().Transport)
	if os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err == nil {
			client, err = gcp.NewHTTPClient(httpClient().Transport, credentials.TokenSource)
		}
		if err != nil {
			return nil, err
		}
	}
	bucket, err := gcsblob.OpenBucket(ctx, client, name, nil)
	var service *gcs.Client
	if err == nil && bucket.As(&service) {
		policy := gcs.RetryNever
		if retries {
			policy = gcs.RetryAlways
		}
		service.SetRetry(gcs.WithPolicy(policy), gcs.WithMaxAttempts(attempts))
	}
	return bucket, err
}

func (google) version(as func(any) bool) string {
	var found gcs.ObjectAttrs
	var reader *gcs.Reader
	if !as(&found) && as(&reader) {
		found.Generation = reader.Attrs.Generation
	}
	if found.Generation == 0 {
		return ""
	}
	return strconv.FormatInt(found.Generation, 10)
}

func (google) startAfter(as func(any) bool, key string) {
	var query *gcs.Query
	if as(&query) {
		query.StartOffset = key
	}
}

func (google) status(err error) (code int, noBucket bool) {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		code = refusal.Code
	} else if errors.Is(err, gcs.ErrObjectNotExist) {
		code = http.StatusNotFound
	}
	return code, errors.Is(err, gcs.ErrBucketNotExist)
}
