"""The summary's figures as sections, written once for every view. Nothing is computed here."""
