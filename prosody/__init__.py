"""Getting an XMPP server: Prosody's config and launcher, accounts, certificates and the built-in server."""
