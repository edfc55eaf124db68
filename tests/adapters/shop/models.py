from django.db import models
from django.urls import reverse
from django.utils.translation import get_language


class Product(models.Model):
    slug = models.TextField()
    updated = models.DateField()

    def get_absolute_url(self):
        return reverse("product", args=[self.slug])


class Plan(models.Model):
    slug_ko = models.TextField()
    slug_en = models.TextField()
    is_public = models.BooleanField(default=True)

    def get_absolute_url(self):
        return reverse("plan", args=[getattr(self, f"slug_{get_language()}")])
