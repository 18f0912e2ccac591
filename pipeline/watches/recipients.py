"""Who a watch tells: an email address, or the address of a Teams, Slack or other webhook."""

import re
from urllib.parse import urlsplit

from model.errors import NewsmeshError

MOST_RECIPIENTS = 50
_EMAIL = re.compile(r"[\w.+'%=-]+@[\w-]+(\.[\w-]+)+")
_WEBHOOK = re.compile(r"https?://[\w.:@%\[\]-]+([/?]\S*)?", re.IGNORECASE)


def is_email(recipient: str) -> bool:
    return _EMAIL.fullmatch(recipient) is not None


def read_recipients(text: str) -> list[str]:
    """Addresses between spaces, commas or semicolons, also as a mail program copies them: `Name <address>`."""
    named = re.findall(r"<([^<>\s]+)>", text)
    rest = re.sub(r'("[^"\n]*"|[^<>@/,;\n"]*)\s*<[^<>\s]+>', " ", text)
    words = [word.strip(",;") for word in rest.split()]
    plain = [part for word in words for part in ([word] if "://" in word else re.split("[,;]", word)) if part]
    recipients = list(dict.fromkeys(plain + named))
    if len(recipients) > MOST_RECIPIENTS:
        raise NewsmeshError(f"A watch can have at most {MOST_RECIPIENTS} recipients. Use a mailing list for more.")
    for recipient in recipients:
        if not (is_email(recipient) or _is_webhook(recipient)):
            raise NewsmeshError(f"“{recipient[:30]}” is neither an email address nor a webhook (https://…).")
    return recipients


def label(recipient: str) -> str:
    """How a recipient is shown. Whoever knows a webhook's whole address can post to it."""
    return recipient if is_email(recipient) else f"webhook at {urlsplit(recipient).hostname}"


def _is_webhook(recipient: str) -> bool:
    try:
        return bool(_WEBHOOK.fullmatch(recipient) and urlsplit(recipient).hostname and urlsplit(recipient).port != 0)
    except ValueError:
        return False
