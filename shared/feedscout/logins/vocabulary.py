"""Lists the words for signing in and out, as patterns for both text and addresses."""

SIGN_IN_WORDS = (
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:in|on)|anmeld(?:en|ung)|connexion|iniciar[-_ ]sesi.n|inloggen|accedi)(?![a-z])"
)
SIGN_OUT_WORDS = (
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|abmelden|ausloggen|d(?:e|é)connexion|cerrar[-_ ]sesi|uitloggen|wyloguj"
    r"|kijelentkez|Выйти|Выход|ログアウト|退出登录|로그아웃)"
)
