"""What the command line advises for each remedy that an error may name."""

from feedscout.errors import Remedy

ADVICE = {
    Remedy.ADD_USER: "`feedscout user add {}` makes one",
    Remedy.CHANGE_QUOTA: "`feedscout user quota` changes the quota",
    Remedy.CHECK_WATCH: "run `feedscout check`",
    Remedy.CHOOSE_ID: "choose another --id, or change it with `apply`",
    Remedy.LIST_SECRETS: "see `feedscout secret list`",
    Remedy.LIST_TOKENS: "see `feedscout token list`",
    Remedy.QUOTE_YAML: "in YAML, quote a value that begins with #",
    Remedy.READ_ENVIRONMENT: "`feedscout apply` reads them",
    Remedy.SAVE_SECRET: "`feedscout secret set NAME` saves one",
    Remedy.SHOW_WATCH: "`feedscout show` says why",
}
