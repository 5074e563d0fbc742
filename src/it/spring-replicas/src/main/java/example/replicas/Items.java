package example.replicas;

import jakarta.persistence.EntityManager;
import java.net.URI;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Under open-in-view, all the transactions of a request share one {@code Connection}. */
@RestController
class Items {
    private final EntityManager entities;
    private final Transactions transactions;

    Items(EntityManager entities, Transactions transactions) {
        this.entities = entities;
        this.transactions = transactions;
    }

    @PostMapping("/items/{name}")
    ResponseEntity<Void> add(@PathVariable String name) {
        if (transactions.read(() -> entities.find(Item.class, name)) == null) {
            transactions.write(() -> entities.merge(new Item(name)));
        }
        return ResponseEntity.status(HttpStatus.SEE_OTHER)
                .location(URI.create("/items/" + name))
                .build();
    }

    @GetMapping("/items/{name}")
    String show(@PathVariable String name) {
        return transactions.read(() -> entities.find(Item.class, name).name + " from "
                + entities.createNativeQuery("SELECT inet_server_port()").getSingleResult());
    }
}
