spring:
  datasource:
    fairpool:
      max-size: 3
  jpa:
    open-in-view: false
