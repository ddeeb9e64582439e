package object

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// amazon is S3, and the stores that speak its protocol.
type amazon struct{}

func (amazon) open(ctx context.Context, name string, retries bool) (*blob.Bucket, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConns, t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = 2*maxRequests, 2*maxRequests, time.Minute
	})
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(client))
	if err != nil {
		return nil, err
	}
	knowsRegion := settings.Region != ""
	settings.Region = cmp.Or(settings.Region, "us-east-1")
	var lent Keys
	if json.Unmarshal([]byte(KeysIn(ctx)), &lent) == nil {
		settings.Credentials = credentials.NewStaticCredentialsProvider(lent.ID, lent.Secret, lent.Token)
	} else {
		settings.Credentials = orAnonymous(ctx, settings.Credentials)
	}
	configure := func(o *s3.Options) {
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = o.BaseEndpoint != nil, true
		// Many stores other than Amazon's refuse the checksums that the library would add.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = aws.NopRetryer{}
		if retries {
			o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
				r.MaxAttempts, r.RateLimiter = attempts, ratelimit.None
				r.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
					return rand.N(100 * time.Millisecond << attempt), nil
				})
			})
		}
	}
	service := s3.NewFromConfig(settings, configure)
	if !knowsRegion && service.Options().BaseEndpoint == nil {
		settings.Region = cmp.Or(regionOf(ctx, service, name), settings.Region)
		service = s3.NewFromConfig(settings, configure)
	}
	return s3blob.OpenBucket(
		ctx, service, name, &s3blob.Options{RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired},
	)
}

// orAnonymous lets public buckets be read where the chain has come to its last link, the machine's own role, and found
// none.
func orAnonymous(ctx context.Context, chain aws.CredentialsProvider) aws.CredentialsProvider {
	if aws.IsCredentialsProvider(chain, (*ec2rolecreds.Provider)(nil)) {
		if _, err := chain.Retrieve(ctx); err != nil {
			return aws.AnonymousCredentials{}
		}
	}
	return chain
}

// regionOf asks where a bucket is. A redirect or a refusal says that too.
func regionOf(ctx context.Context, service *s3.Client, name string) string {
	found, err := service.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name})
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return refusal.Response.Header.Get("X-Amz-Bucket-Region")
	} else if err != nil {
		return ""
	}
	return aws.ToString(found.BucketRegion)
}

func (amazon) version(as func(any) bool) string {
	var listed s3types.Object
	var head s3.HeadObjectOutput
	var got s3.GetObjectOutput
	_ = as(&listed) || as(&head) || as(&got)
	return strings.Trim(aws.ToString(cmp.Or(listed.ETag, head.ETag, got.ETag)), `"`)
}

func (amazon) startAfter(as func(any) bool, key string) {
	var input *s3.ListObjectsV2Input
	if as(&input) && input.ContinuationToken == nil {
		input.StartAfter = &key
	}
}

func (amazon) status(err error) (code int, noBucket bool) {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		code = response.HTTPStatusCode()
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	return code, ok && refusal.ErrorCode() == "NoSuchBucket"
}
