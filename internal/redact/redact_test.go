package redact

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

// The secrets are made up, and put together here so that scanners do not take them for leaks.
var random = strings.Repeat("x7Qp", 10)

// expectMasked checks that the secret, put in place of the § in form, is all that is masked.
func expectMasked(t *testing.T, form, secret string) {
	t.Helper()
	got, want := String(strings.Replace(form, "§", secret, 1)), strings.Replace(form, "§", Mask, 1)
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if again := String(got); again != got {
		t.Errorf("a second pass made %s of %s", again, got)
	}
}

func TestSecretsAreKnownByTheirShape(t *testing.T) {
	testkit.Home(t)
	for _, secret := range []string{
		"gh" + "p_" + random, "github_" + "pat_" + random, "AK" + "IA" + strings.Repeat("Z9", 8),
		"sk-" + "ant-" + random, "sk_" + "live_" + random, "xo" + "xb-" + random,
		"npm" + "_" + random, "hv" + "s." + random, "ey" + "J" + random + "." + random + "." + random,
		"-----BEGIN RSA " + "PRIVATE KEY-----\n" + random + "\n-----END RSA PRIVATE KEY-----",
		"-----BEGIN " + "PRIVATE KEY-----\n" + random + "\n" + random,
	} {
		expectMasked(t, "it said § and ended", secret)
	}
}

func TestEvenAPlainWordIsMaskedWhereOnlyASecretStands(t *testing.T) {
	testkit.Home(t)
	for form := range strings.Lines(`psql postgres://app:§@db/shop
"postgres:\/\/app:§@db"
app:§@tcp(db:3306)/shop
curl -s -u admin:§ localhost
mysql -uroot -p§ shop
redis-cli -a § ping
sshpass -p § ssh -p 22 box
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app WITH PASSWORD '§';
PGPASSWORD=§ psql
export AWS_SECRET_ACCESS_KEY="§"
SECRET_KEY_BASE=§
tool --api-key § run
-Dspring.datasource.password=§
{"password": "§", "user": "ann"}
{"password"=>"§"}
{:password => "§"}
[password] => §
{'client_secret': b'§'}
"{\"password\":\"§\"}"
"{\\\"password\\\":\\\"§\\\"}"
{&quot;password&quot;:&quot;§&quot;}
<password>§</password>
<db:Password><![CDATA[§]]></db:Password>
<add key="ApiKey" value="§"/>
{"name": "DB_PASSWORD", "value": "§"}
Server=db;Uid=sa;Pwd=§;
AccountName=a;AccountKey=§;
/login?user=ann&password=§&next=1
  password: §
{User:ann Password:§ Port:5432}
Config { password: Some("§") }
dbPassword := "§"
os.environ["API_TOKEN"] = "§"
Authorization: Basic §
Cookie: session=§
"Authorization":["Bearer §"]
//registry.example/:_authToken=§
- **API key**: ` + "`§`\n**Password:** `§` for now") {
		expectMasked(t, form, "opensesame")
	}
	expectMasked(t, `password="§" user=ann`, `two \"words`)
	expectMasked(t, "postgres://app:§@db", "p@ss")
	expectMasked(t, "login failed, password: § (401)", "hunter2")
}

func TestARandomValueIsMaskedAfterAnEverydayName(t *testing.T) {
	testkit.Home(t)
	for form := range strings.Lines(`token=§
{"token": "§"}
X-Auth-Token: §
Authorization: §
sent Bearer § twice
Cookie: theme=dark; session=§
Set-Cookie: _shop=§; Path=/; HttpOnly
{"cookie": "a=1; remember=§"}
cookies={'session': '§'}
JSESSIONID=§
https://maps.example/api?key=§&q=1
https://blob.example/a?sv=1&sig=§
https://§@git.example/repo
STRIPE_KEY=§
machine example login ann password §
the password is §
assert password == '§'
setenv("API_KEY", "§")
setPassword("§")
tool --token § run
token: §`) {
		expectMasked(t, form, "Zq9f8e7d6c5b4a39")
	}
}

func TestOrdinaryOutputIsKept(t *testing.T) {
	testkit.Home(t)
	for line := range strings.Lines(`got token=IDENT, want token=NUMBER
got token=FLOAT64, want token="string_literal"
{ token: 'ArrowFunctionExpression', key: 'a1b2c3d4e5' }
token=Token(type=NAME, value='x1')
--- PASS: TestBase64Of2Keys (0.00s)
--- FAIL: TestPassword/too_short (0.00s)
FAILED tests/test_secret.py::test_password - AssertionError: assert 1 == 2
test auth::token::tests::sha256_v2 ... FAILED
test_reset_password: FAILED
SyntaxError: Unexpected token: end
SyntaxError: Unexpected token '}' in JSON at position 12
input_tokens=1200 MAX_TOKEN=100 token_count=3 PASSWORD_FILE=/run/pw
if token == nil {
    login(user, password=password)
    password = request.form["password"]
    secret = os.getenv("SECRET")
    connect(password=settings.DB_PASSWORD)
def login(user: str, password: str):
  password: string;
invalid password: too short
FATAL: password authentication failed for user "postgres"
{"password": null, "secret": "", "api_key": "${API_KEY}"}
required: ["password", "email"]
input("Password: ")
PGPASSWORD=$DB_PASSWORD psql
PWD=/home/ann/shop
usage: login --password <password> --token TOKEN
see https://example.com:8080/a@b
risk-assessment-for-the-new-release sk-learn-compatible-estimators
commit 0123456789abcdef0123456789abcdef01234567
"session_id": "3f2a9c1e-77b0-4c1d-9e55-0a1b2c3d4e5f"
mkdir -p build
uses bearer authentication_middleware
rotate the password next week
src/auth/token.go:42: want 5
bin/secret:12:5: syntax error
FAIL shop/secret: BenchmarkSha256
FAIL password: TestBcrypt12
auth (3f2a9c1) merged
verify(text, secret, Algorithms.HS256)
not a valid token (https://example.com/rfc2616#section-2)
# pass 12`) {
		if got := String(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestTheValuesOfSecretVariablesAreMasked(t *testing.T) {
	dir := testkit.Home(t)
	t.Setenv("SHOP_API_KEY", `first"value`)
	t.Setenv("GITHUB_TOKEN_CI", "Second2value")
	t.Setenv("DATABASE_URL", "postgres://app:third3value@db/shop")
	AddVariable("mailPassword", "fourth4value")
	testkit.Write(t, filepath.Join(dir, ".env"),
		"\ufeffA_SECRET=fifth5value # old\r\nexport B_TOKEN='sixth 6 value'\r\n")
	AddDotenvFolder(dir)
	for _, secret := range []string{
		`first"value`, `first\"value`, "Second2value", "third3value", "fourth4value", "fifth5value",
		"sixth 6 value", base64.RawStdEncoding.EncodeToString([]byte("Second2value")),
	} {
		expectMasked(t, "could not sign in with §.", secret)
	}
}

func TestTheValuesOfOtherVariablesAreKept(t *testing.T) {
	dir := testkit.Home(t)
	for name, value := range map[string]string{
		"POSTGRES_PASSWORD": "postgres", "PWD": dir, "SSH_AUTH_SOCK": "/tmp/ssh-x7Qp9/agent.1",
		"GIT_CONFIG_KEY_0": "safe.directory", "MAX_OUTPUT_TOKENS": "32000000", "USE_TOKEN": "true",
		"GOOGLE_APPLICATION_CREDENTIALS": "/etc/shop/credentials.json", "GIT_AUTHOR_NAME": "Ann Example",
		"CLAUDE_CODE_SESSION_ID": "3f2a9c1e-77b0-4c1d", "TOKEN_URL": "https://example.com/token",
	} {
		t.Setenv(name, value)
		if got := String(value); got != value {
			t.Errorf("%s=%s became %s", name, value, got)
		}
	}
}

func TestJSONKeepsItsLayout(t *testing.T) {
	testkit.Home(t)
	const form = "{\n  \"password=a\": [1, \"x\"],\n  \"note\": \"use \\\"password\\\": \\\"§\\\"\\n\"\n}\n"
	got := string(JSON([]byte(strings.Replace(form, "§", "opensesame", 1))))
	if want := strings.Replace(form, "§", Mask, 1); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnyTextKeepsItsLinesAndJSONStaysValid(t *testing.T) {
	testkit.Home(t)
	pieces := rapid.SampledFrom([]string{
		"password", "token", "Cookie", "--secret", "value", "test", "t", "=", ":", "=>", " ", `"`, "'",
		`\`, "<", ">", "</", "(", "[", ",", "\n", "é", "://", "@", "Zq9f8e7d6c5b4a39", "$", "b",
	})
	testkit.Property(t, 3000, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "pieces"), "")
		if got := String(s); strings.Count(got, "\n") != strings.Count(s, "\n") {
			t.Fatalf("%q became %q", s, got)
		}
		data, _ := json.Marshal([]string{s})
		var got []string
		if err := json.Unmarshal(JSON(data), &got); err != nil || got[0] != String(s) {
			t.Fatalf("%s became %q: %v", data, got, err)
		}
	})
}

func BenchmarkString(b *testing.B) {
	for name, text := range map[string]string{
		"log":           strings.Repeat("--- PASS: TestTokenizer/keywords (0.00s)\nok shop/tax 0.01s\n", 16_000),
		"one long line": strings.Repeat(`token="password:(`, 60_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				String(text)
			}
		})
	}
}

func TestAValueIsKnownByTheNameOnTheLineBefore(t *testing.T) {
	for text, want := range map[string]string{
		"E - name: PWD\nE   value: hunter2hunter2\n": "E - name: PWD\nE   value: [REDACTED]\n",
		"\"name\":\"PWD\",\n\"value\":\"Zq9f8\"":     "\"name\":\"PWD\",\n\"value\":\"[REDACTED]\"",
		"- name: DB_HOST\n  value: db01.local\n":     "- name: DB_HOST\n  value: db01.local\n",
		"- name: token\n  value: IDENT\n":            "- name: token\n  value: IDENT\n",
	} {
		if got := String(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
