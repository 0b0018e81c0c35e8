"""A shopping cart."""

from dataclasses import dataclass, field

TAX_RATE = 0.2


@dataclass
class Item:
    name: str
    price: float
    count: int = 1


@dataclass
class Cart:
    items: list[Item] = field(default_factory=list)

    def add(self, item: Item) -> None:
        self.items.append(item)

    def remove(self, name: str) -> None:
        self.items = [i for i in self.items if i.name != name]

    def total(self) -> float:
        net = sum(i.price * i.count for i in self.items)
        return round(net * (1 + TAX_RATE), 2)
