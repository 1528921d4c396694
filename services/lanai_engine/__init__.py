"""Serves CaDEngine: authorises each call and sequences the other services."""
