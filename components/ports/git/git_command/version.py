"""The release of git whose behaviour and output this follows."""

VERSION = "2.39.5"
