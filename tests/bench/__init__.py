"""`make bench`. Each suite is a module with `async def run(report, directory, options)`."""
