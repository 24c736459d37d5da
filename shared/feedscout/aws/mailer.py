"""Hands a mail to Amazon SES."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from botocore.exceptions import BotoCoreError, ClientError

from feedscout.aws.clients import Clients
from feedscout.notify.message import SendError

if TYPE_CHECKING:
    from mypy_boto3_sesv2 import SESV2Client


@dataclass(frozen=True)
class SesMailer:
    """A `Mailer`. SES's refusals, such as of an address that its sandbox does not know, are the channel's errors."""

    clients: Clients

    def send(self, sender: str, recipient: str, mail: bytes) -> str:
        client: SESV2Client = self.clients["sesv2"]
        try:
            # No FromEmailAddress: it would replace the header, and with it the sender's name.
            client.send_email(Destination={"ToAddresses": [recipient]}, Content={"Raw": {"Data": mail}})
        except ClientError as error:
            reason = error.response["Error"]
            raise SendError(f"{reason.get('Code')} from SES: {reason.get('Message')}") from None
        except BotoCoreError as error:
            raise SendError(f"SES could not be reached ({type(error).__name__})") from None
        return "SES took the mail"
