"""Lists the words for signing in and out, and for the parts of a sign-in form, as patterns for text and addresses."""

import re

SIGN_IN_WORDS = (
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:in|on)|anmeld(?:en|ung)|connexion|iniciar[-_ ]sesi.n|inloggen|accedi)(?![a-z])"
)
SIGN_OUT_WORDS = (
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|abmelden|ausloggen|d(?:e|é)connexion|cerrar[-_ ]sesi|uitloggen|wyloguj"
    r"|kijelentkez|Выйти|Выход|ログアウト|退出登录|로그아웃)"
)

FOR_SIGNING_IN = re.compile(rf"{SIGN_IN_WORDS}|session|auth(?!or)", re.IGNORECASE)
OTHER_PURPOSE = re.compile(r"regist|sign[-_ ]?up|create|newsletter|subscri|search|forgot|reset|recover", re.IGNORECASE)
USER_NAME = re.compile(r"user|e-?mail|login|account|ident|benutzer|usuario|member|customer|\b(log|uid|name)\b", re.I)
OTHER_WAY = re.compile(r"\b(with|via|using)\b(?!.*(password|mail))|passkey|\b(sso|cancel|back|show)\b", re.IGNORECASE)
SURE_CODE = re.compile(
    r"one[-_ ]?time|two[-_ ]?(factor|step)|authenticator|(?<![a-z\d])(t?otp|2fa|mfa)|(otp|2fa|mfa)(?![a-z\d]|-\d)"
    r"|(otp|2fa|mfa)(code|token)",
    re.IGNORECASE,
)
LIKELY_CODE = re.compile(r"(?<![a-z])(code|token|pin)(?![a-z])|verif|passcode|authcode", re.IGNORECASE)
REMEMBER = re.compile(r"remember|stay|keep|persist", re.IGNORECASE)
