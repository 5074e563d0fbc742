spring:
  datasource:
    url: jdbc:postgresql://${db.primary}/postgres
    username: postgres
    fairpool:
      replica-urls: jdbc:postgresql://${db.replica}/postgres

server:
  address: 127.0.0.1
  port: 0
