"""Sends queued messages through Apprise, and tries again until they arrive."""

import logging
import uuid
from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat
from apprise.plugins.custom_json import NotifyJSON

from pipeline.archive import watches as stored
from pipeline.archive.database import Archive
from pipeline.watches.recipients import is_email, label
from pipeline.watches.records import Delivery, Watch

log = logging.getLogger(__name__)
logging.getLogger("apprise").propagate = False  # its messages can quote a password

ID_HEADER = "X-Newsmesh-Delivery"
LONGEST_PAUSE_MINUTES = 60
# Without this, messages carry Apprise's name, and pictures that the reader's app fetches from the internet.
SENDER = AppriseAsset(app_id="newsmesh", app_desc="newsmesh", app_url="", image_url_mask="", image_url_logo="")


def send_due(archive: Archive, smtp_url: str, now: datetime) -> None:
    failing: set[str] = set()
    for delivery in stored.due_deliveries(archive, now):
        # A recipient that is down costs one timeout a round, however many messages wait for it.
        if delivery.recipient not in failing and _attempt(archive, delivery, smtp_url, now).problem:
            failing.add(delivery.recipient)


def send_test(archive: Archive, watch: Watch, smtp_url: str, now: datetime) -> list[Delivery]:
    """One attempt for each recipient, now, with no retry: whoever pressed the button sees the result."""
    subject = f"{watch.name}: a test from newsmesh"
    body = f"This is a test. The watch “{watch.name}” will write here about this search:\n{watch.query}"
    tests = [Delivery(uuid.uuid4().hex, watch.id, recipient, subject, body, now) for recipient in watch.recipients]
    for test in tests:
        stored.add_delivery(archive, test)
    return [_attempt(archive, test, smtp_url, now) for test in tests]


def _attempt(archive: Archive, delivery: Delivery, smtp_url: str, now: datetime) -> Delivery:
    problem = _send(delivery, smtp_url)
    pause = timedelta(minutes=min(2 ** min(delivery.attempts, 10), LONGEST_PAUSE_MINUTES))
    due = now + pause if problem and delivery.due else None
    outcome = replace(delivery, attempts=delivery.attempts + 1, problem=problem, due=due, sent=None if problem else now)
    stored.record_attempt(archive, outcome)
    level = logging.WARNING if problem else logging.INFO
    log.log(level, "Delivery %s to %s: %s", delivery.id, label(delivery.recipient), problem or "sent")
    return outcome


def _send(delivery: Delivery, smtp_url: str) -> str | None:
    """What went wrong, if anything."""
    if is_email(delivery.recipient):
        options = urlencode({"to": delivery.recipient, "format": "text"}) + f"&+{ID_HEADER}={delivery.id}"
        service = smtp_url and Apprise.instantiate(smtp_url + ("&" if "?" in smtp_url else "?") + options, SENDER)
        if not service:
            return "No mail server is set up. Whoever runs newsmesh can name one in NEWSMESH_SMTP_URL."
        failure = "The mail server could not be reached, or refused the message."
    else:
        # Apprise knows the addresses of Teams and Slack by sight.
        service = Apprise.instantiate(delivery.recipient, SENDER) or _plain_webhook(delivery)
        failure = "The webhook could not be reached, or refused the message."
    body = f"{delivery.body}\n\nMessage {delivery.id}"
    return None if Apprise(service).notify(body, delivery.subject, body_format=NotifyFormat.TEXT) else failure


def _plain_webhook(delivery: Delivery) -> NotifyBase:
    address = urlsplit(delivery.recipient)
    return NotifyJSON(
        secure=address.scheme == "https",
        host=address.hostname,
        port=address.port,
        user=address.username and unquote(address.username),
        password=address.password and unquote(address.password),
        fullpath=address.path,
        params=dict(parse_qsl(address.query)),
        headers={ID_HEADER: delivery.id},
        payload={"id": delivery.id},
    )
