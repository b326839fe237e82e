version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
      - hi there
      - good evening
  - intent: book_table
    examples: |
      - I'd like to book a table
      - book a table for [Friday](day)
      - I want to book a table on the [terrace](seating)
      - can I reserve a table
      - I need a table
      - book a table please
  - intent: order_pizza
    examples: |
      - I'd like to order a pizza
      - order a [large](size) pizza
      - I want to order a pizza with [olives](topping)
      - can I get a pizza
      - I need a pizza
      - order a pizza please
  - intent: inform
    examples: |
      - [Thursday](day)
      - [Saturday](day) please
      - make it [Sunday](day)
      - I'd prefer the [window](seating)
      - at the [bar](seating)
      - [outside]{"entity": "seating", "value": "terrace"}
      - [small](size) please
      - I want [medium](size)
      - [big]{"entity": "size", "value": "large"}
      - I'd like [ham](topping)
      - [spinach](topping)
      - with [mushrooms](topping)
  - intent: affirm
    examples: |
      - yes
      - yes please
      - yes that's right
      - yes correct
      - sure
  - intent: deny
    examples: |
      - no
      - no thanks
      - no that's wrong
      - no, make it [small](size)
      - no, I'd like [Friday](day)
      - no, I want the [bar](seating)
      - no, not that
  - intent: help
    examples: |
      - help
      - I need help
      - help please
  - intent: goodbye
    examples: |
      - bye
      - goodbye
      - thanks, bye
  - lookup: day
    examples: |
      - Thursday
      - Friday
      - Saturday
      - Sunday
  - lookup: seating
    examples: |
      - terrace
      - outside
      - window
      - bar
  - lookup: size
    examples: |
      - small
      - medium
      - large
      - big
  - lookup: topping
    examples: |
      - mushrooms
      - olives
      - ham
      - spinach
