version: "3.1"
rules:
  - rule: Greet
    steps:
      - intent: greet
      - action: utter_greet

  - rule: Say goodbye
    steps:
      - intent: goodbye
      - action: utter_goodbye

  - rule: Start a booking
    steps:
      - intent: book_table
      - action: book_table_form
      - active_loop: book_table_form

  - rule: Book the table after a yes
    condition: [{active_loop: book_table_form}, {slot_was_set: [{table_agreed: true}]}]
    steps:
      - action: book_table_form
      - active_loop: null
      - slot_was_set: [{requested_slot: null}]
      - action: utter_table_booked

  - rule: Start again after a no
    condition: [{active_loop: book_table_form}, {slot_was_set: [{table_agreed: false}]}]
    steps:
      - action: book_table_form
      - active_loop: null
      - slot_was_set: [{requested_slot: null}]
      - action: utter_start_again
      - action: action_restart

  - rule: Start an order
    steps:
      - intent: order_pizza
      - action: order_pizza_form
      - active_loop: order_pizza_form

  # The planted bug: this rule does not look at pizza_agreed, so a no orders the pizza too.
  - rule: Order the pizza
    condition: [{active_loop: order_pizza_form}]
    steps:
      - action: order_pizza_form
      - active_loop: null
      - slot_was_set: [{requested_slot: null}]
      - action: utter_pizza_ordered
