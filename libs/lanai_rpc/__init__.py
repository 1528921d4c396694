"""RPC plumbing. A service is an abstract class from `lanai.*_api`; its servicer, a remote client of it
(`client.connect`) and any wrapper around either (`proxy.wrap`) all implement that class, so callers
cannot tell whether the service is in their process.
"""
