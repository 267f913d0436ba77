"""Prints what genai-prices makes of each [provider, flavor, model, response] in its argument.

It uses the prices that come with the package, as of one day, and fetches nothing.
"""

import json
import sys
from datetime import UTC, datetime

from genai_prices import calc_price, extract_usage

DAY = datetime(2026, 6, 1, tzinfo=UTC)


def dollars(provider: str, flavor: str, model: str, response: object) -> float:
    usage = extract_usage(response, provider_id=provider, api_flavor=flavor).usage
    price = calc_price(usage, model, provider_id=provider, genai_request_timestamp=DAY)
    return float(price.total_price)


print(json.dumps([dollars(*case) for case in json.loads(sys.argv[1])]))
