package object

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// signingKey finds the access key in a request's signature.
var signingKey = regexp.MustCompile(`Credential=(\w+)/|$`)

// mockAmazon is STS, a container's credentials and an S3 whose every object holds the key that has signed for it.
func mockAmazon(w http.ResponseWriter, r *http.Request) {
	const rest = "<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>" +
		"<Expiration>2999-01-01T00:00:00Z</Expiration>"
	key, action := signingKey.FindStringSubmatch(r.Header.Get("Authorization"))[1], r.PostFormValue("Action")
	switch {
	case action != "":
		lent := action + "By" + key + r.PostFormValue("WebIdentityToken")
		const answer = "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId>%s</Credentials>" +
			"</%[1]sResult></%[1]sResponse>"
		_, _ = fmt.Fprintf(w, answer, action, lent, rest)
	case r.URL.Path == "/container":
		_, _ = fmt.Fprint(w, `{"AccessKeyId": "Container", "SecretAccessKey": "s"}`)
	default:
		_, _ = fmt.Fprint(w, key)
	}
}

func TestEachLinkOfTheCredentialChainSigns(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(mockAmazon))
	defer server.Close()
	const role = "arn:aws:iam::000000000000:role/reader"
	const profiles = "[profile own]\naws_access_key_id = Profile\naws_secret_access_key = s\n" +
		"[profile lent]\nsource_profile = own\nrole_arn = " + role + "\n"
	config, token := filepath.Join(t.TempDir(), "config"), filepath.Join(t.TempDir(), "token")
	for path, text := range map[string]string{config: profiles, token: "Token"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ENDPOINT_URL_STS", server.URL) // The chain pays no heed to the general one.
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	for want, environment := range map[string]map[string]string{
		"":                                 {},
		"Static":                           {"AWS_ACCESS_KEY_ID": "Static", "AWS_SECRET_ACCESS_KEY": "s"},
		"Profile":                          {"AWS_PROFILE": "own"},
		"AssumeRoleByProfile":              {"AWS_PROFILE": "lent"},
		"AssumeRoleWithWebIdentityByToken": {"AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": role},
		"Container":                        {"AWS_CONTAINER_CREDENTIALS_FULL_URI": server.URL + "/container"},
	} {
		t.Run(want, func(t *testing.T) {
			for name, value := range environment {
				t.Setenv(name, value)
			}
			if got, _, err := NewStore(nil).Read(t.Context(), "s3://bucket/object"); string(got) != want || err != nil {
				t.Errorf("the request was signed by %q, and gave %v", got, err)
			}
		})
	}
}
