import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import redaction, secret_cases
from dsh_memory.text.redact import MARKER, redact

BODY = "a1B2c3D4" * 5
# Put together here, so that no scanner takes this file for a leak.
TOKENS = [
    *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-")),
    *(prefix + BODY for prefix in ("xoxb-", "hf_", "npm_", "AIza", "pypi-Ag", "xai-", "LTAI", "ya29.")),
    "sk-" + "0123456789abcdef" * 2,
    "AKIA" + "ABCDEFGH23456789",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]
KEY_LINES = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7+/abcdefghij"] * 3)
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("frame", ["{}", "use {} for now", "密钥就用{}吧", '"{}",', "KEY={}\nnext"])
def test_a_token_with_a_known_prefix_goes_wherever_it_stands(token, frame):
    assert redact(frame.format(token)) == frame.format(MARKER)


@pytest.mark.parametrize(
    "marked",
    [
        "my password is «hunter2».",
        "My password is «swordfish»",
        "password = «swordfish»",
        "[client]\nuser = root\ndb_password = «sunflower»\nport = 3306",
        "Plan the trip. «<private>Room 12\nwith Dana»",
        "订酒店 «<private> 和小王一起»",
        "«<private>\nRoom 12 <private>»",
        "the wifi password is «sunshine» and the door is open",
        "the password for the staging db is «Tr0ub4dor&3», keep it safe",
        'my passphrase is "«correct horse battery staple»"',
        "I changed my password to «N3wPass!»",
        "password: «hunter2»",
        "**Password:** «hunter2»",
        '{"password": "«letmein»", "user": "ann"}',
        "DB_PASSWORD=«postgres» make run",
        "DB_PASS=«s3cret»",
        "Server=db;Pwd=«abc123»;Database=app",
        "login --password «hunter22»",
        "mysql -u root -p«s3cret» app",
        "curl -u ann:«s3cret» localhost",
        "my PIN is «4417»",
        "密码是«abc123»，别告诉别人",
        "我的密码是 «qwerty»",
        "数据库密码：«P@ssw0rd»。",
        "密码改成了«Xy12345678»",
        "wifi密码«88888888»",
        "密码是“«芝麻开门»”",
        "验证码是«839201»",
        f"export OPENAI_API_KEY=«{BODY}»",
        f"aws_secret_access_key = «{BODY}/x+y»",
        f"client_secret: '«{BODY}»'",
        f"my api key is «{BODY}»",
        f"令牌是«{BODY}»",
        f"https://example.com/cb?access_token=«{BODY}»&page=2",
        f"Authorization: Bearer «{BODY}»",
        "Authorization: Basic «YW5uOnMzY3JldA==»",
        "postgres://app:«s3cret»@db.example.com:5432/app",
        "redis://:«p@ss»@localhost",
        f"https://«{BODY}»@example.com/repo.git",
        f"https://hooks.slack.com/services/«T000/B000/{BODY}»",
        f"token=«{BODY * 20}» ok",
        f"key:\n«{BEGIN}\n{KEY_LINES}\nAb==\n{END}»\nthanks",
        f"«{BEGIN}\n{KEY_LINES}»\nand that is all I copied",
        f'"«{BEGIN}\\n{BODY}\\n{BODY}\\n{END}»"',
        "我的手机号是«13812345678»。",
        "打«138-1234-5678»或者«+86 139 1234 5678»",
        "座机«010-62345678»",
        "call «+44 20 7946 0958» after six",
        "ring «(415) 555-0132», «415-555-0132» or «+1 415.555.0132».",
        "my phone number is «07700 900123»",
        "phone=«13812345678»",
        *(f'password = "«{value}»"' for value in ("ab(cd", "[x9]z", "<k7>q!", "{a1}b2", "monkey", "mysecretpassword")),
        "POSTGRES_PASSWORD=«mysecretpassword»",
        "my password is «turkey»",
        'client_secret: "«supersecret»"',
        "postgres://app:«s3/cr+t»@db/app",
        f"STRIPE_KEY=«{BODY}»",
        'DB_PASSWORD_PROD="«two words»"',
        'os.environ["DB_PASSWORD"] = "«letmein»"',
        "- name: DB_PASSWORD\n  value: «letmein»\n- name: PORT",
        "<password>«letmein»</password>",
        f"Cookie: «theme=dark; sid={BODY}»",
        f"> «{BEGIN}\n> {BODY}\n> {BODY}\n> Ab==\n> {END}»",
        f"+«{BEGIN}\n+{BODY}\n+{BODY}\n+{END}»",
        "card «4111 1111 1111 1111» or «378282246310005»",
        "身份证«11010519491231002X»",
        "before «<private>one\ntwo <private>three</private> four</private>» after",
    ],
)
def test_a_secret_goes_and_the_words_around_it_stay(marked):
    before, *parts = marked.split("«")
    expected = before + "".join(MARKER + part.partition("»")[2] for part in parts)
    assert redact(marked.replace("«", "").replace("»", "")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and a1b2c3d",
        "id 550e8400-e29b-41d4-a716-446655440000, 13812345-6789-4123-8123-138123456789",
        "listens on 8200, or http://localhost:8080/a@b, or 192.168.100.1234",
        "2026-03-09 12:00:01 +0800, 2026-03-09T12:00:01+08:00, 1741500000 and 1741500000123",
        "v1.22.333, 120.0.6099.1090, 1.0.0+20260309123",
        "order 13812345678, order #123-456-7890, 112-3456789-1234567, 订单号13812345678, 202603091381234567890",
        "/home/ann/.ssh/id_rsa and C:\\keys\\token.txt, PWD=/home/ann",
        "locker 4417",
        "max_tokens=4096, max_token=100000, tokens: 12345678, token_count=12345678",
        "the password is stored in Vault",
        "The password is wrong. My password is too short; the password was reset.",
        "the password is in 1Password",
        "I need a password to log in",
        "password: required",
        "password = os.environ['DB_PASSWORD']; token = get_token(); api_key=settings.api_key",
        "def login(password: str, token: Optional[str] = None)",
        "PASSWORD=${DB_PASSWORD} API_KEY=<your key> TOKEN=$GITHUB_TOKEN",
        "postgres://app:${PASSWORD}@db/app and git@example.com:ann/repo.git and ssh://git@example.com",
        "if password == other: pass",
        "the secret is patience, the key is consistency, the token is expired",
        "a Bearer token, bearer authentication",
        "task-1234567890123456789 and sk-learn-is-a-python-library-v2",
        "密码是什么？密码是存在 Vault 里的，密码至少8位，密码用 bcrypt 加密",
        "pin numpy to 1.26, pin 13 is the LED, tests pass: 1234",
        "+120 -45 lines, +1234567.891, 100 200 3000",
        f"a key file starts with {BEGIN}",
        "4111 1111 1111 1112, 110105194912310021",
        "the log shows <private> for <private>, and `<private>` again",
        "user: <private>\nstatus: ok",
        "def login(entered):\n    password = entered",
        "self.password = candidate",
        "the token bug came in 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_what_only_looks_like_a_secret_survives(text):
    assert redact(text) == text


PIECES = [
    "password",
    " is ",
    "=",
    ":",
    "token",
    "密码",
    "是",
    '"',
    " ",
    "\n",
    "+86",
    "13812345678",
    "415-555-0132",
    "@",
]
PIECES += ["<private>", "</private>", "key", "Cookie: a=", "sshpass -p ", "_X", "\\", "'", "4111111111111111", "("]
PIECES += ["://", "Bearer ", "hunter2", BODY, TOKENS[0], MARKER, BEGIN, END, "-", ".", "phone ", "&", "x"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_redacting_twice_is_redacting_once(text):
    assert redact(redact(text)) == redact(text)


@given(st.text(), st.sampled_from(TOKENS), st.text())
def test_no_surrounding_text_shields_a_token(before, token, after):
    assert token not in redact(f"{before} {token} {after}")


@given(st.text(string.ascii_letters + string.digits + "!@#%^*", min_size=4, max_size=300))
def test_any_stated_password_with_a_digit_goes(value):
    assert redact(f"my password is a7{value}9 ok") == f"my password is {MARKER} ok"


@given(st.uuids(), st.binary(min_size=20, max_size=20), st.datetimes(), st.integers(0, 65535))
def test_identifiers_times_and_ports_survive(uuid, sha, time, port):
    text = f"{uuid} at {sha.hex()} on {time.isoformat()} ({time}) port {port}"
    assert redact(text) == text


def test_generated_secrets_go_and_generated_code_and_talk_stay():
    each = 20
    assert len(redaction.stored(secret_cases.SECRETS, each, seed=1)) <= 0.01 * each * len(secret_cases.SECRETS)
    assert redaction.changed(secret_cases.ORDINARY, each, seed=1) == []
