"""Checks on the evidence from a scan, and the audit that they make up."""
