"""Settings, each read from an environment variable named NEWSMESH_ and its name in capitals."""

import os
from ipaddress import ip_address
from pathlib import Path

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from model.errors import NewsmeshError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NEWSMESH_", env_ignore_empty=True)

    home: Path = Field(default=Path.home() / ".newsmesh", description="The data folder.")
    method: str = Field(default="fusion", description="The method that tags collected articles.")
    workers: int = Field(default=min(os.cpu_count() or 1, 4), ge=1, description="Processes that extract and tag.")

    host_delay: float = Field(default=1.0, ge=0, description="Seconds between two requests to one host.")
    poll_minutes: float = Field(default=15, gt=0, description="The shortest time between two polls of a feed.")
    download_seconds: float = Field(default=30, gt=0, description="The deadline of one whole download.")
    download_mb: float = Field(default=50, gt=0, description="The largest feed or page, after decompression.")
    backups_kept: int = Field(default=3, ge=0, description="How many daily backups are kept; 0 turns them off.")

    host: str = Field(
        default="127.0.0.1", description="The address to listen on. Beyond loopback, sign-in is required."
    )
    port: int = Field(default=8501, ge=1, le=65535, description="The port to listen on.")
    public_url: str = Field(default="", description="The address that colleagues use; setting it requires sign-in.")
    smtp_url: SecretStr = Field(
        default=SecretStr(""), description="The mail server for watches, as an Apprise address."
    )

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @property
    def sign_in(self) -> bool:
        """Behind a proxy on this machine, strangers' requests arrive on loopback too."""
        return not is_loopback(self.host) or bool(self.public_url)

    @property
    def demo_home(self) -> Path:
        return self.home / "demo"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"NEWSMESH_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise NewsmeshError("A setting is wrong. " + "; ".join(faults)) from None
