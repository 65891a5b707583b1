"""The client for asyncio. Only `connection` imports aiohttp."""
