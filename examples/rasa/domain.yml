version: "3.1"

intents: [greet, book_table, order_pizza, inform, affirm, deny, help, goodbye]
entities: [day, seating, size, topping]

slots:
  day:
    type: categorical
    values: [Thursday, Friday, Saturday, Sunday]
    influence_conversation: false
    mappings: [{type: from_entity, entity: day}]
  seating:
    type: categorical
    values: [terrace, window, bar]
    influence_conversation: false
    mappings: [{type: from_entity, entity: seating}]
  size:
    type: categorical
    values: [small, medium, large]
    influence_conversation: false
    mappings: [{type: from_entity, entity: size}]
  topping:
    type: categorical
    values: [mushrooms, olives, ham, spinach]
    influence_conversation: false
    mappings: [{type: from_entity, entity: topping}]
  table_agreed:
    type: bool
    mappings:
      - {type: from_intent, intent: affirm, value: true, conditions: &asking_table [{active_loop: book_table_form, requested_slot: table_agreed}]}
      - {type: from_intent, intent: deny, value: false, conditions: *asking_table}
  pizza_agreed:
    type: bool
    mappings:
      - {type: from_intent, intent: affirm, value: true, conditions: &asking_pizza [{active_loop: order_pizza_form, requested_slot: pizza_agreed}]}
      - {type: from_intent, intent: deny, value: false, conditions: *asking_pizza}

forms:
  book_table_form:
    required_slots: [day, seating, table_agreed]
  order_pizza_form:
    required_slots: [size, topping, pizza_agreed]

responses:
  utter_greet:
    - text: Hello! I can book a table or order a pizza. How can I help?
  utter_ask_day:
    - text: Which day would you like to come?
  utter_ask_seating:
    - text: Where would you like to sit?
  utter_ask_table_agreed:
    - text: A table at the {seating} on {day}. Is that right?
      buttons: &yes_or_no
        - {title: "Yes", payload: /affirm}
        - {title: "No", payload: /deny}
  utter_table_booked:
    - text: Your table at the {seating} is booked for {day}.
  utter_ask_size:
    - text: What size of pizza would you like?
  utter_ask_topping:
    - text: Which topping would you like?
  utter_ask_pizza_agreed:
    - text: A {size} pizza with {topping}. Is that right?
      buttons: *yes_or_no
  utter_pizza_ordered:
    - text: Your order is placed, a {size} pizza with {topping}.
  utter_start_again:
    - text: Let's start again. How can I help?
  utter_default:
    - text: Sorry, I didn't understand that.
  utter_goodbye:
    - text: Goodbye!
