"""Django's own view: fetch every page of the test shop's sitemap. With a size, fill the shop."""

import itertools
import sys

import django
from django.core.management import call_command
from django.test import Client

django.setup()
if sys.argv[1:]:
    from shop.models import Product

    call_command("migrate", run_syncdb=True, verbosity=0)
    Product.objects.bulk_create(
        Product(slug=f"머그컵-{n}", updated="2025-03-09") for n in range(int(sys.argv[1]))
    )
else:
    for number in itertools.count(1):
        if Client().get(f"/sitemap-products.xml?p={number}").status_code != 200:
            break
    assert number > 1
